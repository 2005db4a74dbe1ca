# The parameters that are changed most often, at their defaults. All are in docs/parameters.md.
#   supple run pam6 --params config/sim.yaml
#   ros2 launch supple sim.launch.py params:=config/sim.yaml
/**:
  ros__parameters:
    path: figure8         # or ellipse, star, a CSV file
    laps: 10
    seed: 0
    shape:
      lap_seconds: 12.0
    gate:
      marker_timeout: 1.0

simulator:
  ros__parameters:
    payload: 0.0          # kg in the hand of a muscle arm

babbler:
  ros__parameters:
    goals:
      top_speed: 4.8      # path radii per second

learner:
  ros__parameters:
    explore:
      warmup_noise: 0.085 # share of each command's range
