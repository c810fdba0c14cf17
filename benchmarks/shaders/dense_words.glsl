// The words of a mesh of CLUSTERS clusters and DATA_WORDS words. Each row of workgroups reads its own copy of it.

layout(std430, binding = 0) readonly restrict buffer Headers { uvec2 headers[]; };
layout(std430, binding = 1) readonly restrict buffer Data { uint data[]; };

uint vp_header_word(uint index)
{
  return headers[gl_WorkGroupID.y * 3u * uint(CLUSTERS) + index / 2u][index % 2u];
}

uint vp_data_word(uint index)
{
  return data[gl_WorkGroupID.y * uint(DATA_WORDS) + index];
}
