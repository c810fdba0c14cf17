// Every triangle has its own three vertices. Positions are from the spot that is looked at.

void main()
{
  v_position = a_position;
  v_normal = a_normal;
  v_source_normal = a_source_normal;
  v_color = a_color;
  v_uv = a_uv;
  v_source_uv = a_source_uv;
  v_corner = vec3(equal(ivec3(gl_VertexID % 3), ivec3(0, 1, 2)));
  gl_Position = u_pair.view_projection * vec4(a_position, 1.0);
}
