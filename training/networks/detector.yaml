# An Ultralytics pose model with one stride-8 head; ObjectClass names its classes and keypoints.
nc: 5
kpt_shape: [2, 3]
reg_max: 1
activation: torch.nn.ReLU()
backbone:
  - [-1, 1, Conv, [16, 3, 2]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, Conv, [32, 3, 1]]
  - [-1, 1, Conv, [64, 3, 2]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [-1, 1, Conv, [96, 3, 2]]
  - [-1, 1, Conv, [96, 3, 1]]
  - [-1, 1, Conv, [96, 3, 1]]
head:
  - [-1, 1, Conv, [48, 1, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 4], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1, 1]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [[-1], 1, Pose, [nc, kpt_shape]]
