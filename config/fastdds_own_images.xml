<?xml version="1.0" encoding="UTF-8"?>
<!--
  The profile that this package's nodes choose if they publish images.
  Fast DDS's own shared-memory segment is smaller than one frame. A frame then overwrites what has
  not been read yet, and the node's small messages are held up with it.
  These 16 MB leave room for three such nodes in Docker's default /dev/shm.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_segment</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="own_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_segment</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
