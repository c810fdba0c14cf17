// The source left of a line and the packed mesh right of it, with four ticks around the spot in each.

void main()
{
  vec2 size = vec2(textureSize(u_source, 0));
  ivec2 at = ivec2(v_uv * size);
  bool is_source = v_uv.x * size.x < u_line;
  vec3 color = is_source ? texelFetch(u_source, at, 0).rgb : texelFetch(u_packed, at, 0).rgb;
  vec2 off = abs(v_uv * size - (is_source ? u_spots.xy : u_spots.zw)) / u_tick;
  float along = abs(max(off.x, off.y) - 3.0), across = min(off.x, off.y);
  if (along < 0.7 && across < 0.14) {
    color = along < 0.64 && across < 0.08 ? linear_color(TICK_COLOR) : vec3(0.0);
  }
  o_color = vec4(color, 1.0);
}
