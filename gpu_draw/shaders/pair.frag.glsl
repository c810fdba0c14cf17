// One side of a close-up. LIGHT and its constants come from the Python side. Colours are linear.

#define SOURCE_LINE vec3(1.0, 0.4, 0.0)

// 1 on lines of this half width in pixels, where one of the `distances` is 0.
float on_lines(vec3 distances, vec3 per_pixel, float half_width)
{
  vec3 pixels = distances / max(per_pixel, vec3(1e-12));
  return 1.0 - smoothstep(half_width - 0.5, half_width + 0.5, min(min(pixels.x, pixels.y), pixels.z));
}

// In stripes: 0 for what the source reflects at the spot.
float phase_of(vec3 normal, vec3 eye)
{
  vec3 turn = reflect(-eye, normalize(normal)) - reflect(-normalize(u_pair.eye.xyz), u_pair.normal.xyz);
  return dot(turn, u_pair.across.xyz) / u_pair.across.w;
}

// Lines at whole numbers. They fade where they crowd, and where nothing changes, since one would then cover all.
float on_grid(vec2 cells, float half_width)
{
  vec2 per_pixel = fwidth(cells);
  vec2 off = abs(fract(cells + 0.5) - 0.5) + step(per_pixel, vec2(1e-4));
  return on_lines(off.xyy, per_pixel.xyy, half_width) * (1.0 - smoothstep(0.1, 0.3, max(per_pixel.x, per_pixel.y)));
}

// A mirror among black and white stripes. A line runs along the middle of each black one on the source.
vec3 stripes(vec3 eye)
{
  float phase = phase_of(v_normal, eye), blur = max(2.0 * fwidth(phase), 1e-6);
  float white = clamp(0.5 + (2.0 * abs(fract(phase + 0.5) - 0.5) - 0.35) / blur, 0.0, 1.0);
  vec3 color = vec3(mix(0.015, 0.8, mix(white, 0.65, smoothstep(0.5, 1.0, blur))));
  return mix(color, SOURCE_LINE, on_grid(vec2(phase_of(v_source_normal, eye)), 1.5));
}

vec3 textured(vec3 color)
{
  if (u_sampling == UNFILTERED) {
    ivec2 size = textureSize(u_image, 0);
    color *= texelFetch(u_image, min(ivec2(fract(v_uv) * vec2(size)), size - 1), 0).rgb;
  }
  else if (u_sampling == FILTERED) {
    color *= textureGrad(u_image, fract(v_uv), dFdx(v_uv), dFdy(v_uv)).rgb;
  }
  return color;
}

// Black lines, with the source's on top. Without an image there are hues too, for triangles that have one UV.
vec3 gridded(vec3 color)
{
  vec2 cells = v_uv / u_pair.cell.xy;
  if (u_sampling == NO_IMAGE) {
    color *= 1.0 + 0.2 * sin(3.14159265 * vec3(cells, cells.x + cells.y));
  }
  color = mix(color, vec3(0.0), on_grid(cells, 3.5));
  return mix(color, SOURCE_LINE, on_grid(v_source_uv / u_pair.cell.xy, 1.5));
}

void main()
{
  vec3 back = normalize(u_pair.eye.xyz), eye = normalize(u_pair.eye.xyz - v_position);
  vec3 facet = normalize(cross(dFdx(v_position * u_pair.eye.w), dFdy(v_position * u_pair.eye.w)));
  facet = faceforward(facet, -eye, facet);
  vec3 color = textured(v_color);
#if LIGHT == STRIPES
  color = stripes(eye);
#elif LIGHT == BACKLIT
  // An engine culls back faces, and would show the background there.
  color = gl_FrontFacing ? vec3(0.04 + 0.03 * dot(facet, u_pair.light.xyz)) : vec3(0.55);
#elif LIGHT == COLORS
  color = linear_color(clamp(v_color, 0.0, 1.0));
#elif LIGHT == GRID
  if (u_pair.cell.x > 0.0 && u_sampling != NO_UVS) {
    color = gridded(color);
  }
  color *= 0.7 + 0.3 * dot(facet, eye);
#else
  color = shade(color, facet, u_pair.light.xyz, eye, 1.0);
#  if LIGHT == EDGES
  vec3 per_pixel = fwidth(v_corner);
  float is_small = smoothstep(0.1, 0.5, min(min(per_pixel.x, per_pixel.y), per_pixel.z));
  color *= 1.0 - 0.93 * on_lines(v_corner, per_pixel, 1.25) * (1.0 - is_small);
#  endif
#endif

  // A peephole along the line of sight, through whatever lies in front of the spot, or behind it.
  float height = dot(v_position, back);
  float radius = u_pair.hole.z * (1.0 - height / length(u_pair.eye.xyz));
  if ((height > u_pair.hole.x || height < -u_pair.hole.y) && length(v_position - height * back) < radius) {
    discard;
  }
  o_color = vec4(color, 1.0);
}
