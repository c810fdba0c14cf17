// The edges of each cluster's box, straight from its header, in each instance.

void main()
{
#if DENSE
  VpDenseBounds bounds = vp_dense_bounds(vp_dense_mesh(), uint(gl_InstanceID % u_count));
  vec3 corner = mix(bounds.low, bounds.high, a_corner);
#else
  vec3 corner = vp_cluster_box(uint(gl_InstanceID % u_count), a_corner);
#endif
  vec3 position = vec4(corner, 1.0) * MATRIX(u_instances, u_first_instance + gl_InstanceID / u_count);
  gl_Position = projected(position, 4.0 / pixels_per_metre(position));
}
