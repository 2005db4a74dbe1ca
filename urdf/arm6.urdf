<?xml version="1.0"?>
<!-- A hanging arm: three segments on universal joints. The mounts are bent, so that the hand can
     move in all three directions. Springs and soft stops are in the arm file. -->
<robot name="arm6">
  <material name="bone"><color rgba="0.85 0.85 0.8 1"/></material>
  <link name="base"/>

  <joint name="shoulder_roll" type="continuous">
    <parent link="base"/>
    <child link="shoulder_cross"/>
    <origin xyz="0 0 0" rpy="0 0.5 0"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="shoulder_cross">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="shoulder_pitch" type="continuous">
    <parent link="shoulder_cross"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 -0.14"/>
      <mass value="0.7"/>
      <inertia ixx="0.004730833" iyy="0.004730833" izz="0.000315" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.14"/>
      <geometry><cylinder radius="0.012" length="0.28"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="elbow_roll" type="continuous">
    <parent link="upper_arm"/>
    <child link="elbow_cross"/>
    <origin xyz="0 0 -0.28" rpy="0 -1.1 0"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="elbow_cross">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="elbow_pitch" type="continuous">
    <parent link="elbow_cross"/>
    <child link="forearm"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 -0.125"/>
      <mass value="0.45"/>
      <inertia ixx="0.002445" iyy="0.002445" izz="0.0002025" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.125"/>
      <geometry><cylinder radius="0.012" length="0.25"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="wrist_roll" type="continuous">
    <parent link="forearm"/>
    <child link="wrist_cross"/>
    <origin xyz="0 0 -0.25" rpy="0 -0.5 0"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="wrist_cross">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="wrist_pitch" type="continuous">
    <parent link="wrist_cross"/>
    <child link="palm"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="palm">
    <inertial>
      <origin xyz="0 0 -0.085"/>
      <mass value="0.25"/>
      <inertia ixx="0.0006583333" iyy="0.0006583333" izz="0.0001125" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.085"/>
      <geometry><cylinder radius="0.012" length="0.17"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="hand_mount" type="fixed">
    <parent link="palm"/>
    <child link="hand"/>
    <origin xyz="0 0 -0.17" rpy="0 0 0"/>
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
