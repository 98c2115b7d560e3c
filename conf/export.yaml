# The keys of evo.export.
out: null  # the file; its suffix is the format: .npz, .json, .onnx, .py, .gif or, for a map, .png
generation: null  # the champion as it was at this generation; null is the final one
top: null  # in place of the champion, this many of the last generation's fittest
seed: null  # for a GIF, the episode's seed; null is the first test episode
frames: 1500  # for a GIF, the most frames; a longer game skips steps
