<?xml version="1.0"?>
<!-- A right arm with a human's seven joints; x points forward and y to the left. The origin is the
     shoulder. At zero angles the elbow is bent and the palm faces left. -->
<robot name="arm7">
  <material name="bone"><color rgba="0.85 0.85 0.8 1"/></material>
  <link name="base">
    <visual>
      <origin xyz="0 0.09 0" rpy="1.5708 0 0"/>
      <geometry><cylinder radius="0.012" length="0.18"/></geometry>
      <material name="bone"/>
    </visual>
    <visual>
      <origin xyz="0 0.18 -0.2"/>
      <geometry><cylinder radius="0.018" length="0.5"/></geometry>
      <material name="bone"/>
    </visual>
    <visual>
      <origin xyz="0 0.18 0.13"/>
      <geometry><sphere radius="0.08"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="shoulder_flexion" type="continuous">
    <parent link="base"/>
    <child link="shoulder_cross"/>
    <origin xyz="0 0 0" rpy="-0.15 -0.1 0"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <link name="shoulder_cross">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="shoulder_abduction" type="continuous">
    <parent link="shoulder_cross"/>
    <child link="shoulder_ring"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="-1 0 0"/>
  </joint>
  <link name="shoulder_ring">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="shoulder_rotation" type="continuous">
    <parent link="shoulder_ring"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="0.8"/>
      <inertia ixx="0.00618" iyy="0.00618" izz="0.00036" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.025"/></geometry>
      <material name="bone"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.15"/>
      <geometry><cylinder radius="0.012" length="0.3"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="elbow_flexion" type="continuous">
    <parent link="upper_arm"/>
    <child link="ulna"/>
    <origin xyz="0 0 -0.3" rpy="0 -1.1 0"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <link name="ulna">
    <inertial>
      <origin xyz="0 0 -0.125"/>
      <mass value="0.25"/>
      <inertia ixx="0.001358" iyy="0.001358" izz="0.0001125" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.02"/></geometry>
      <material name="bone"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.125"/>
      <geometry><cylinder radius="0.009" length="0.25"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="forearm_pronation" type="continuous">
    <parent link="ulna"/>
    <child link="radius"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
  </joint>
  <link name="radius">
    <inertial>
      <origin xyz="0 0 -0.125"/>
      <mass value="0.25"/>
      <inertia ixx="0.001358" iyy="0.001358" izz="0.0001125" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.018 0 -0.14"/>
      <geometry><cylinder radius="0.007" length="0.22"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="wrist_flexion" type="continuous">
    <parent link="radius"/>
    <child link="wrist_cross"/>
    <origin xyz="0 0 -0.25" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="wrist_cross">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="wrist_deviation" type="continuous">
    <parent link="wrist_cross"/>
    <child link="palm"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/>
  </joint>
  <link name="palm">
    <inertial>
      <origin xyz="0 0 -0.06"/>
      <mass value="0.22"/>
      <inertia ixx="0.0003135" iyy="0.0003135" izz="9.9e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.015"/></geometry>
      <material name="bone"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.065"/>
      <geometry><box size="0.07 0.02 0.1"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="hand_mount" type="fixed">
    <parent link="palm"/>
    <child link="hand"/>
    <origin xyz="0 0 -0.12" rpy="0 0 0"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.018"/></geometry>
      <material name="bone"/>
    </visual>
  </link>
</robot>
