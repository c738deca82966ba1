"""The usual names of an event's parts. In each list, earlier names win."""

PLAIN_RESPONSE_KEYS = ("response", "answer", "actual_output", "reply")
# These may mean something else, so they count only where none of those holds a reply.
VAGUE_RESPONSE_KEYS = (
    *("output", "output_text", "completion", "result", "outputs"),
    *("generated_text", "final_answer", "generation"),
)
RESPONSE_KEYS = (*PLAIN_RESPONSE_KEYS, "choices", *VAGUE_RESPONSE_KEYS)
STREAM_KEYS = ("chunks", "stream", "events")
DOCUMENTS_KEYS = ("source_documents", "documents", "passages")
RETRIEVED_KEYS = ("retrieval_context", "retrieved_contexts")
CONTEXT_KEYS = (*RETRIEVED_KEYS, "context", "contexts", *DOCUMENTS_KEYS)
QUESTION_KEYS = ("question", "user_input", "input", "query", "prompt")
HISTORY_KEYS = ("chat_history", "history")
MESSAGES_KEYS = ("messages", "turns", "conversation", *HISTORY_KEYS)
SYSTEM_KEYS = ("system_prompt", "instructions", "system_instruction")
TOOLS_KEYS = ("tools", "functions")
