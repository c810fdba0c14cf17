// Colours are linear. The player's shadow.rgen shades in the same way, so that their pictures can be compared.

vec3 linear_color(vec3 srgb)
{
  return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

vec3 srgb_color(vec3 color)
{
  return mix(12.92 * color, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color));
}

// As film does: the brightest colours pale a little and keep their shading, where a screen would clip them.
vec3 rolled_off(vec3 color)
{
  float peak = max(max(color.r, color.g), max(color.b, 0.4));
  float kept = 0.4 + 0.45 * (1.0 - exp((0.4 - peak) / 0.45));
  return mix(color * kept / peak, vec3(kept), 0.18 * (1.0 - kept / peak));
}

// `light` and `eye` are unit directions towards them; `reach` is the share of the light that arrives.
vec3 shade(vec3 albedo, vec3 normal, vec3 light, vec3 eye, float reach)
{
  vec3 ambient = mix(vec3(0.20, 0.18, 0.16), vec3(0.36, 0.40, 0.46), 0.5 + 0.5 * normal.z);
  float diffuse = reach * max(dot(normal, light), 0.0);
  float gloss = pow(max(dot(normal, normalize(light + eye)), 0.0), 48.0);
  return rolled_off(albedo * (ambient + vec3(0.85, 0.80, 0.72) * diffuse) + 0.1 * gloss * diffuse);
}
