"""Writing bags to read back."""

import mcap.writer
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from patchcsk_ros.io.message_types import typestore
from support.encodings import encode
from support.rig import stamp

ARRAY = "vision_msgs/Detection2DArray"
DETECTOR_TYPES = [ARRAY, "yolo_msgs/DetectionArray", "ultralytics_ros/YoloResult"]
ROS1 = get_typestore(Stores.ROS1_NOETIC)


def new(kind, *values, store=None, **named):
    package, name = kind.split("/")
    return (store or typestore()).types[f"{package}/msg/{name}"](*values, **named)


def header(stamp_ns, store=None):
    time = new("builtin_interfaces/Time", *divmod(stamp_ns, 10**9), store=store)
    return new("std_msgs/Header", *([0] if store else []), time, "camera", store=store)


def image(fields, stamp_ns, store=None):
    kind = "sensor_msgs/Image" if "encoding" in fields else "sensor_msgs/CompressedImage"
    fields = {**fields, "data": np.frombuffer(fields["data"], np.uint8)}
    return new(kind, header=header(stamp_ns, store), store=store, **fields)


def roi(box):
    x, y, width, height = map(int, box)
    return new("sensor_msgs/RegionOfInterest", x, y, height, width, False)


def detection(box, stamp_ns, class_id="cup", name=""):
    origin = new(
        "geometry_msgs/Pose",
        new("geometry_msgs/Point", 0, 0, 0),
        new("geometry_msgs/Quaternion", 0, 0, 0, 1),
    )
    result = new(
        "vision_msgs/ObjectHypothesisWithPose",
        new("vision_msgs/ObjectHypothesis", class_id, 0.9),
        new("geometry_msgs/PoseWithCovariance", origin, np.zeros(36)),
    )
    centre = new("vision_msgs/Pose2D", new("vision_msgs/Point2D", *box.centre), 0)
    bbox = new("vision_msgs/BoundingBox2D", centre, box.width, box.height)
    return new("vision_msgs/Detection2D", header(stamp_ns), [result], bbox, name)


def detector_message(kind, boxes, stamp_ns):
    """The boxes as cups, which are class 41, in one of the types that detectors publish."""
    if kind == "yolo_msgs/DetectionArray":
        return new(kind, header(stamp_ns), [_yolo_detection(box) for box in boxes])
    if kind == "ultralytics_ros/YoloResult":  # it stamps only the outer message
        return new(kind, header(stamp_ns), detector_message(ARRAY, boxes, 0), [])
    return new(kind, header(stamp_ns), [detection(box, 0) for box in boxes])


def _yolo_detection(box):
    centre = new("yolo_msgs/Pose2D", new("yolo_msgs/Point2D", *box.centre), 0)
    bbox = new("yolo_msgs/BoundingBox2D", centre, new("yolo_msgs/Vector2", *box[2:]))
    nowhere = detection(box, 0).results[0].pose.pose
    unused = (
        new("yolo_msgs/BoundingBox3D", nowhere, new("geometry_msgs/Vector3", 0, 0, 0), ""),
        new("yolo_msgs/Mask", 0, 0, []),
        new("yolo_msgs/KeyPoint2DArray", []),
        new("yolo_msgs/KeyPoint3DArray", [], ""),
    )
    return new("yolo_msgs/Detection", 41, "cup", 0.9, "", bbox, *unused)


def camera(frames, topic="/camera/image", encoder=encode, store=None):
    """Records of (topic, time received, message)."""
    return [(topic, stamp(i), image(encoder(f), stamp(i), store)) for i, f in enumerate(frames)]


def camera_info(store=None, focal_length=300.0):
    """For frames of 320x240."""
    k = np.array([focal_length, 0, 159.5, 0, focal_length, 119.5, 0, 0, 1])
    p, whole = np.c_[k.reshape(3, 3), np.zeros(3)].ravel(), (0, 0, 0, 0, False)
    fields = 240, 320, "plumb_bob", np.zeros(5), k, np.eye(3).ravel(), p, 0, 0
    part = new("sensor_msgs/RegionOfInterest", *whole, store=store)
    return new("sensor_msgs/CameraInfo", header(0, store), *fields, part, store=store)


def write_mcap(path, records, store=None, schema_encoding=None, message_encoding=None, **options):
    """A bare file, by MCAP's own library. With a `store`, its messages are ROS 1's."""
    types, profile = store or typestore(), "ros1" if store else "ros2"
    serialize = types.serialize_ros1 if store else types.serialize_cdr
    with path.open("wb") as file:
        writer, channels = mcap.writer.Writer(file, **options), {}
        writer.start(profile)
        for topic, time, message in records:
            kind = message.__msgtype__
            if topic not in channels:
                text = types.generate_msgdef(kind, ros_version=int(profile[-1]))[0].encode()
                described = (
                    (f"{profile}msg", text) if schema_encoding is None else (schema_encoding, b"")
                )
                schema = writer.register_schema(
                    kind.replace("/msg", "") if store else kind, *described
                )
                encoding = message_encoding or ("ros1" if store else "cdr")
                channels[topic] = writer.register_channel(topic, encoding, schema)
            writer.add_message(channels[topic], time, bytes(serialize(message, kind)), time)
        writer.finish()
    return path


def write_bag(path, records, storage="MCAP", compression="NONE", empty_topics=()):
    if path.suffix == ".bag":
        writer, store, serialize = rosbag1.Writer(path), ROS1, ROS1.serialize_ros1
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        store, serialize = typestore(), typestore().serialize_cdr
    with writer:
        connections = {}
        for topic in empty_topics:
            writer.add_connection(topic, "sensor_msgs/msg/Image", typestore=store)
        for topic, time, message in records:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], time, serialize(message, kind))
    return path
