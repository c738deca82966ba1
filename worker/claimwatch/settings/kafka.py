"""Settings for reaching Kafka. Light to import: the client uses them too."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from claimwatch.settings.base import Settings

_ADDRESS = re.compile(r"(?P<host>[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(?P<port>\d{1,5}))?", re.ASCII)


def _legal_topic(name: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,249}", name, re.ASCII) or name in (".", ".."):
        raise ValueError("a topic's name is 1 to 249 letters, digits, dots, dashes or underscores")
    return name


Topic = Annotated[str, AfterValidator(_legal_topic)]


class KafkaSettings(Settings):
    """Kafka"""

    brokers: str = Field("127.0.0.1:9092", description="Brokers to start from, as host:port,host:port.")
    input_topic: Topic = Field("chat.events", description="The topic of events.")
    output_topic: Topic = Field("chat.verdicts", description="The topic of verdicts.")
    dead_letter_topic: Topic = Field(
        "chat.dead-letters", description="The topic of records that could not be checked."
    )
    group: str = Field("claimwatch", min_length=1, description="The consumer group that shares the work.")
    connect_timeout: float = Field(10, gt=0, description="Seconds to wait for a broker when starting.")
    tls: bool = Field(False, description="Use TLS with the system's authorities. Any TLS file implies it.")
    tls_ca_file: Path | None = Field(None, description="PEM authorities that sign the brokers' certificates.")
    tls_cert_file: Path | None = Field(None, description="Our PEM certificate, for mutual TLS.")
    tls_key_file: Path | None = Field(None, description="Our PEM key, if it is not in the certificate file.")
    tls_key_password: SecretStr | None = Field(
        None, description="The key's password. Prefer the variable or the file to this flag."
    )
    tls_key_password_file: Path | None = Field(None, description="A file that holds the key's password.")
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = Field(
        "PLAIN", description="How to log in, when there is a SASL user name."
    )
    sasl_username: str | None = Field(None, description="Log in with SASL under this name.")
    sasl_password: SecretStr | None = Field(
        None, description="The SASL password. Prefer the variable or the file to this flag."
    )
    sasl_password_file: Path | None = Field(None, description="A file that holds the SASL password.")

    @field_validator("brokers", mode="before")
    @classmethod
    def _normalise_brokers(cls, brokers: Any) -> str:
        listed = brokers if isinstance(brokers, list | tuple) else re.split("[,;]", str(brokers))
        addresses = [_ADDRESS.fullmatch(str(entry).strip().removeprefix("kafka://")) for entry in listed]
        usable = [found for found in addresses if found and 0 < int(found["port"] or 9092) < 65536]
        if not usable or len(usable) < len(addresses):
            raise ValueError("write each broker as host:port, with commas between them")
        return ",".join(f"{found['host']}:{found['port'] or 9092}" for found in usable)

    @model_validator(mode="after")
    def _hang_together(self) -> Self:
        if len({self.input_topic, self.output_topic, self.dead_letter_topic}) < 3:
            raise ValueError("--input-topic, --output-topic and --dead-letter-topic must all differ")
        if self.tls_key_file and not self.tls_cert_file:
            raise ValueError("--tls-key-file needs --tls-cert-file")
        has_password = bool(self.sasl_password or self.sasl_password_file)
        if self.sasl_username and not has_password:
            raise ValueError("--sasl-username needs CLAIMWATCH_SASL_PASSWORD or --sasl-password-file")
        if not self.sasl_username and (has_password or self.sasl_mechanism != "PLAIN"):
            raise ValueError("SASL needs --sasl-username")
        return self
