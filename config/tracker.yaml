# The defaults. docs/interface.md describes each parameter.
/**:
  ros__parameters:
    method: robust
    U: 3
    V: 3
    Q: 6
    rho: 0.5

    initial_roi: ""  # or "x,y,width,height"
    max_targets: 1
    lost_timeout: 30.0
    stale_timeout: 1.0
    require_loss_detection: false
    autostart: true

    reliability: auto
    queue_depth: 1
    image_transport: raw
    history_seconds: 2.0
    history_megabytes: 512

    target_class: ""  # names or numbers, with commas; "*" is any class
    min_detection_score: 0.5
    min_continue_score: ""  # or 0 to 1
    detector_width: 0
    detector_height: 0
    detector_letterbox: false
    detector_centred: true
    detector_crop: false

    rectified: ""  # true or false
    depth_tolerance: 0.05
    target_width: 0.0
    target_height: 0.0
    target_tf_name: ""  # empty publishes no TF
