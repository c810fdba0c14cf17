// A small copy of an image, into a table: a ray can hit any material, and a shader cannot bind every image.

void main()
{
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  float mip = log2(max(float(textureSize(u_image, 0).x) / float(THUMBNAIL), 1.0));
  vec4 color = textureLod(u_image, (vec2(at) + 0.5) / float(THUMBNAIL), mip);
  imageStore(u_out, texel((u_tile * THUMBNAIL + at.y) * THUMBNAIL + at.x), color);
}
