// The words of a mesh in the cluster or the dense format.

layout(std430, binding = 0) readonly buffer Headers { uint headers[]; };
layout(std430, binding = 1) readonly buffer Data { uint data[]; };

uint vp_header_word(uint index)
{
  return headers[index];
}

uint vp_data_word(uint index)
{
  return data[index];
}
