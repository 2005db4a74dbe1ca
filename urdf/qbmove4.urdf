<?xml version="1.0"?>
<!-- A turntable and three pitch joints: one joint more than the hand has coordinates. -->
<robot name="qbmove4">
  <material name="bone"><color rgba="0.85 0.85 0.8 1"/></material>
  <link name="base"/>

  <joint name="waist" type="revolute">
    <parent link="base"/>
    <child link="turntable"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.1" upper="3.1" effort="6" velocity="6"/>
  </joint>
  <link name="turntable">
    <inertial>
      <origin xyz="0.025 0 0"/>
      <mass value="0.3"/>
      <inertia ixx="2.16e-05" iyy="6.25e-05" izz="6.25e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.025 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="0.05"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="shoulder" type="revolute">
    <parent link="turntable"/>
    <child link="upper_arm"/>
    <origin xyz="0.05 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.1" upper="3.1" effort="6" velocity="6"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0.075 0 0"/>
      <mass value="0.3"/>
      <inertia ixx="2.16e-05" iyy="0.0005625" izz="0.0005625" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.075 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="0.15"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0.15 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.1" upper="3.1" effort="6" velocity="6"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0.075 0 0"/>
      <mass value="0.25"/>
      <inertia ixx="1.8e-05" iyy="0.00046875" izz="0.00046875" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.075 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="0.15"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="palm"/>
    <origin xyz="0.15 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.1" upper="3.1" effort="6" velocity="6"/>
  </joint>
  <link name="palm">
    <inertial>
      <origin xyz="0.05 0 0"/>
      <mass value="0.2"/>
      <inertia ixx="1.44e-05" iyy="0.0001666667" izz="0.0001666667" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.05 0 0" rpy="0 1.5708 0"/>
      <geometry><cylinder radius="0.012" length="0.1"/></geometry>
      <material name="bone"/>
    </visual>
  </link>

  <joint name="hand_mount" type="fixed">
    <parent link="palm"/>
    <child link="hand"/>
    <origin xyz="0.1 0 0"/>
  </joint>
  <link name="hand">
    <inertial>
      <mass value="1e-06"/>
      <inertia ixx="1e-09" iyy="1e-09" izz="1e-09" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
</robot>
