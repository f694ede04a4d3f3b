"""Run by the referee's own Python: MODEL FRAMES.npy SCORES.npy."""

import sys

import mediapipe
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision

model, frames, scores = sys.argv[1:]
options = vision.FaceLandmarkerOptions(
    BaseOptions(model_asset_path=model),
    output_face_blendshapes=True,
)
rows = []
with vision.FaceLandmarker.create_from_options(options) as landmarker:
    for frame in np.load(frames):
        image = mediapipe.Image(mediapipe.ImageFormat.SRGB, frame)
        faces = landmarker.detect(image).face_blendshapes
        rows.append([shape.score for shape in faces[0]] if faces else [np.nan] * 52)
np.save(scores, rows)
