"""The names that chat logs give to speakers and to what they said."""

from claimwatch.events.message import Message, Role
from claimwatch.events.node import Node, fold

CONTENT_KEYS = ("content", "parts", "blocks", "text", "refusal")
SPEAKER_KEYS = ("role", "from", "sender", "speaker", "author")
SURELY_A_BOT = frozenset(("assistant", "gpt", "bot", "chatbot", "ai"))

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot", "agent", "chatbot"), "bot"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("tool", "function", "ipython"), "tool"),
}


def named_role(name: str) -> Role | None:
    return _ROLES.get(fold(name).removesuffix("chunk").removesuffix("message"))


def with_roles(log: Node) -> list[Node]:
    """The items, with `role` and `content` also where a chat log has other names for them."""
    items = list(log)
    speakers = [(named := item.get(*SPEAKER_KEYS)).get("role") or named for item in items]
    # A ticket's comments by "agent" and "customer" are a record.
    is_chat = any(speaker.text.lower() in SURELY_A_BOT for speaker in speakers)
    return [
        _renamed(item, speaker) if (is_chat or item.has("role")) and speaker.text else item
        for item, speaker in zip(items, speakers, strict=True)
    ]


def paired_messages(log: Node) -> list[Message]:
    """The messages in a list of pairs, each a question and its answer."""
    pairs = [list(item) for item in log.parsed()]
    if not all(len(pair) == 2 and pair[0].text and pair[1].text for pair in pairs):
        return []
    return [
        message
        for asked, said in pairs
        for message in (Message("user", [asked.text]), Message("bot", [said.text], said.pointer))
    ]


def _renamed(item: Node, speaker: Node) -> Node:
    said = item.get(*CONTENT_KEYS, "message", "value", "utterance")
    if not said.text or (named_role(item.get("role", "type").text) and item.has(*CONTENT_KEYS)):
        return item
    role = "assistant" if speaker.text.lower() in SURELY_A_BOT else speaker.text
    return item.derived({"role": role, "content": said.text}) if named_role(role) else item
