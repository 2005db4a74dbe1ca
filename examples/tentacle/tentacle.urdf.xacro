<?xml version="1.0"?>
<!-- A hanging arm of two rods, each on a universal joint. -->
<robot name="tentacle" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="length" value="0.25"/>

  <xacro:macro name="hinge" params="name parent child axis drop">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="0 0 ${-drop}"/>
      <axis xyz="${axis}"/>
      <limit lower="-1.4" upper="1.4" effort="50" velocity="10"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="segment" params="name parent drop mass">
    <xacro:hinge name="${name}_roll" parent="${parent}" child="${name}_cross" axis="1 0 0" drop="${drop}"/>
    <link name="${name}_cross">
      <inertial>
        <mass value="0.02"/>
        <inertia ixx="1e-5" iyy="1e-5" izz="1e-5" ixy="0" ixz="0" iyz="0"/>
      </inertial>
    </link>
    <xacro:hinge name="${name}_pitch" parent="${name}_cross" child="${name}" axis="0 1 0" drop="0"/>
    <link name="${name}">
      <inertial>
        <origin xyz="0 0 ${-length / 2}"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass * length**2 / 12}" iyy="${mass * length**2 / 12}" izz="1e-4" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <visual>
        <origin xyz="0 0 ${-length / 2}"/>
        <geometry><cylinder radius="0.015" length="${length}"/></geometry>
      </visual>
    </link>
  </xacro:macro>

  <link name="base"/>
  <xacro:segment name="upper" parent="base" drop="0" mass="0.4"/>
  <xacro:segment name="lower" parent="upper" drop="${length}" mass="0.3"/>

  <joint name="tip_mount" type="fixed">
    <parent link="lower"/>
    <child link="tip"/>
    <origin xyz="0 0 ${-length}"/>
  </joint>
  <link name="tip"/>
</robot>
