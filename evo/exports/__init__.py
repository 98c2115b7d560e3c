"""A genome in other forms: ONNX, plain Python, and an animation."""
