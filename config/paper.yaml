# The method as published. It never reports a loss, so do not steer a robot with it.
/**:
  ros__parameters:
    method: paper
    U: 3
    V: 3
    Q: 6
    rho: 0.5
