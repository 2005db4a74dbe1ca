<?xml version="1.0"?>
<!-- The simulated arm of Angelini et al. (2020): two uniform rods in a level plane. -->
<robot name="qbmove2">
  <material name="bone"><color rgba="0.85 0.85 0.8 1"/></material>
  <link name="base"/>

  <joint name="shoulder" type="revolute">
    <parent link="base"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="6" velocity="6"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="0.5"/>
      <inertia ixx="0.0001" iyy="0.01041667" izz="0.01041667" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.25 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.02" length="0.5"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.5 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="6" velocity="6"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.25 0 0"/>
      <mass value="0.5"/>
      <inertia ixx="0.0001" iyy="0.01041667" izz="0.01041667" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.25 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.02" length="0.5"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="hand_mount" type="fixed">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0.5 0 0"/>
  </joint>
  <link name="hand">
    <inertial>
      <mass value="1e-06"/>
      <inertia ixx="1e-09" iyy="1e-09" izz="1e-09" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
