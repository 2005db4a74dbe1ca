"""The rclpy nodes. They turn messages into calls and results into messages."""
