"""Quantized glTF (`KHR_mesh_quantization`), built around what Blender's exporter wrote."""
