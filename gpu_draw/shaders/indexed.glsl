// A vertex of any layout, from the functions that the layout has written: vp_position and so on.

VpVertex indexed_vertex(int index)
{
  VpVertex v;
  v.position = u_slot.position_offset.xyz + u_slot.position_scale.xyz * vp_position(index).xyz;
  v.normal = vp_normal(index).xyz;
  v.tangent = vec4(0.0);
  v.uv = vec2(0.0);
#ifdef HAS_TANGENT
  v.tangent = vp_tangent(index);
#endif
#ifdef HAS_FLAGS
  v.tangent.w = vp_flags(index).x;
#endif
#ifdef HAS_UV0
  v.uv = u_slot.uv_offset_scale.xy + u_slot.uv_offset_scale.zw * vp_uv0(index).xy;
#endif
#if OTHER_AXES
  v = transformed(v, mat3x4(u_slot.to_mesh[0], u_slot.to_mesh[1], u_slot.to_mesh[2]));
#endif
  return v;
}
