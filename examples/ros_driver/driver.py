"""Stands for an arm's existing ROS 2 driver, and knows nothing of supple. It moves no hardware.

It takes three pressures, and publishes the measured ones and the point that a tracker sees.
"""

import contextlib

import numpy as np
import rclpy
from geometry_msgs.msg import Point, PointStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sensor_msgs.msg import JointState

NAMES = ["north", "southwest", "southeast"]


class Trunk(Node):
    def __init__(self):
        super().__init__("trunk")
        self.wanted, self.pressure, self.tip = np.zeros(3), np.zeros(3), np.zeros(2)
        self.rng = np.random.default_rng(0)
        self.create_subscription(JointState, "/trunk/command", self.obey, 1)
        self.state = self.create_publisher(JointState, "/trunk/state", 1)
        self.marker = self.create_publisher(PointStamped, "/trunk/tip", 1)
        self.create_timer(0.02, self.update)

    def obey(self, message):
        self.wanted = np.array([message.effort[message.name.index(name)] for name in NAMES])

    def update(self):
        self.pressure += 0.1 * (self.wanted - self.pressure)
        push = np.array([[0.0, 0.87, -0.87], [-1.0, 0.5, 0.5]]) @ self.pressure
        self.tip += 0.15 * (0.15 * np.tanh(push / 150) - self.tip)
        x, y = self.rng.normal(self.tip, 1e-4).tolist()
        state = JointState(name=NAMES, effort=self.pressure.tolist())
        marker = PointStamped(point=Point(x=x, y=y))
        state.header.stamp = marker.header.stamp = self.get_clock().now().to_msg()
        self.state.publish(state)
        self.marker.publish(marker)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Trunk())
