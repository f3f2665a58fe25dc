<?xml version="1.0" encoding="UTF-8"?>
<!--
  A shared-memory segment that holds several large frames, so that a best-effort camera does not
  lose them. It acts in the sender: set FASTRTPS_DEFAULT_PROFILES_FILE, or in newer Fast DDS
  FASTDDS_DEFAULT_PROFILES_FILE, to this file in the camera's process.
  /dev/shm must have room for it, which in Docker needs a larger shm-size.
  It adds no network transport, so a limit on discovery, such as to localhost, still holds.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_segment</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_segment</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
