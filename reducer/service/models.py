"""What the API takes and gives. Each field that a client sends is a choice from a list or a checked word."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_UPLOAD_BYTES = 256 << 20
Status = Literal["queued", "running", "done", "not-reproducing", "unreadable", "cancelled"]
_FEATURE = r"[+-][A-Za-z0-9][A-Za-z0-9._-]*"


class Choices(BaseModel):
    model_config = ConfigDict(extra="forbid")

    compiler: str = Field(
        default="", description="A name from /api/compilers. The first one by default.", max_length=100
    )
    oracle: str = Field(default="auto", description="A built-in oracle.", max_length=100)
    mtriple: str = Field(default="", pattern=r"^([a-z][a-z0-9_.]*(-[a-z0-9_.]*){0,4})?$", max_length=100)
    mcpu: str = Field(default="", pattern=r"^([A-Za-z0-9][A-Za-z0-9._+-]*)?$", max_length=64)
    mattr: str = Field(
        default="",
        description="As +a,-b; in a URL, + is %2B.",
        pattern=rf"^({_FEATURE}(,{_FEATURE})*)?$",
        max_length=2000,
    )
    name: str = Field(
        default="upload", description="What to call the file in lists. It is never used as a path.", max_length=300
    )


class Job(BaseModel):
    id: int
    name: str
    status: Status
    reason: str = Field(description="Why it has no result, if it has none.")
    compiler: str
    failure: str | None
    bucket: str | None
    input_bytes: int
    best_bytes: int | None = Field(description="The size of the best case so far.")
    instructions: int | None = Field(description="In the final result.")
    seconds: float
    tests: int
    current_pass: str


class BucketEntry(BaseModel):
    name: str
    failure: str
    count: int
    is_finding: bool = Field(description="No upload shows it: it was met while reducing another failure.")
    job: int = Field(description="The job with its smallest case.")
    instructions: int | None


class BucketPage(BaseModel):
    total: int
    page: int
    per_page: int
    buckets: list[BucketEntry]


class Offer(BaseModel):
    compilers: list[str]
    oracles: list[str]
    max_upload_bytes: int
    max_queue: int
