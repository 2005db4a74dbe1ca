<?xml version="1.0"?>
<!-- Two cylinders on one universal joint. The upper one is fixed. -->
<robot name="arm2">
  <material name="bone"><color rgba="0.85 0.85 0.8 1"/></material>
  <link name="base">
    <visual>
      <origin xyz="0 0 -0.1"/>
      <geometry><cylinder radius="0.02" length="0.2"/></geometry>
      <material name="bone"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.2"/>
      <geometry><sphere radius="0.02"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="roll" type="continuous">
    <parent link="base"/>
    <child link="cross"/>
    <origin xyz="0 0 -0.2" rpy="0 0 0"/>
    <axis xyz="1 0 0"/>
  </joint>
  <link name="cross">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.01"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>

  <joint name="pitch" type="continuous">
    <parent link="cross"/>
    <child link="limb"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
  </joint>
  <link name="limb">
    <inertial>
      <origin xyz="0 0 -0.225"/>
      <mass value="0.9"/>
      <inertia ixx="0.01539" iyy="0.01539" izz="0.000405" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.225"/>
      <geometry><cylinder radius="0.02" length="0.45"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="hand_mount" type="fixed">
    <parent link="limb"/>
    <child link="hand"/>
    <origin xyz="0 0 -0.45" rpy="0 0 0"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.05"/>
      <inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0"/>
      <geometry><sphere radius="0.024"/></geometry>
      <material name="bone"/>
    </visual>
  </link>
</robot>
