"""Notice when a topic that moves an arm has more than one publisher."""

from rclpy.node import Node


class SolePublisher:
    """Each check returns what is wrong in words, or "" if nothing is."""

    def __init__(self, node: Node, topic: str) -> None:
        self._node, self._topic = node, node.resolve_topic_name(topic)
        self._chosen: set[bytes] = set()
        self._count = 0

    def choose(self) -> str:
        """Accept the present publisher.

        One that was killed stays listed for 20 s, so publishers of one name count as one.
        """
        found = self._publishers()
        self._chosen, self._count = {*found}, len(found)
        if len(names := sorted({*found.values()})) > 1:
            return f"{self._topic} has more than one publisher: {', '.join(names)}"
        return "" if names else f"no controller publishes on {self._topic} yet"

    def changed(self) -> str:
        """Whether another has appeared since `choose`."""
        count = self._node.count_publishers(self._topic)
        if count == self._count == 1:  # much quicker than the list
            return ""
        found = self._publishers()
        self._count = len(found)
        return (
            f"a second publisher appeared on {self._topic}" if found.keys() - self._chosen else ""
        )

    def _publishers(self) -> dict[bytes, str]:
        return {
            bytes(found.endpoint_gid): f"{found.node_namespace.rstrip('/')}/{found.node_name}"
            for found in self._node.get_publishers_info_by_topic(self._topic)
        }
