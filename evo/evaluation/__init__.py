"""The `Evaluator`, which plays a request's episodes, and the parts that a run wraps around it."""
