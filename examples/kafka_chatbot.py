"""A chatbot that holds each reply until the worker's verdict arrives over Kafka.

claimwatch worker --rewrite &
python examples/kafka_chatbot.py

Both read CLAIMWATCH_BROKERS and the other Kafka settings.
"""

import asyncio

from claimwatch.client import Client

DOCUMENTS = ["Returns are accepted for 30 days.", "Standard shipping costs $6.95."]
# Your model goes here. This one gets its second answer wrong.
DRAFTS = {
    "How much is shipping?": "Standard shipping costs $6.95.",
    "How long can I return things?": "Returns are accepted for 90 days.",
}


async def answer(guard: Client, question: str) -> str:
    decision = await guard.check(
        question=question, context=DOCUMENTS, response=DRAFTS[question], labels={"bot": "shop"}
    )
    return decision.text


async def main() -> None:
    async with Client(verdict_timeout=30, fail="closed") as guard:
        for question in DRAFTS:
            print(f"Customer: {question}\nBot: {await answer(guard, question)}")


if __name__ == "__main__":
    asyncio.run(main())
