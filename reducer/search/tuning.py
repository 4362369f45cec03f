"""Every number that steers the search, each with its reason.

Those for the descent and the walk decide which case comes out. Those for running ahead change only the time.
"""

from reducer.effort import Effort
from reducer.search.passes import Stage

# The descent: which pass goes next, and how many of its edits are tried at once.

SCORE_DECAY = 0.75
"""What is left of a pass's score and odds after each test, so that its last four or so count."""
LEAST_GAIN = 0.3
"""Instructions that a success is worth when it removes none, so that a polishing pass that works keeps its turn."""
SUCCESSES_BEFORE_DOUBLING = 3
"""In a row. Without doubling, much that becomes removable late would go one edit at a time."""
FIRST_ODDS = 0.5
"""That a pass's candidate is interesting, before any has been tested."""
RETRY_ODDS = 0.1
"""The same in a later round, where each edit has failed once already."""
FUTILE_EDITS = 8
"""A pass of which this many edits have failed, and none has worked, all but never works in a later round either."""
HOPELESS_ODDS = 0.1
"""Below this, chunks hardly ever work, and halving them would only double the number of tests."""
HOPELESS_DIVISOR = 4
"""What the chunk is divided by then."""
MANY_INSTRUCTIONS = 500
"""Above this, single edits wait until chunks have been tried. A pass that removes one instruction with every test
would otherwise keep its turn for thousands of tests, ahead of one whose chunks are still too large to work."""
MISSES_OF_NEEDED_OPCODE = 3
"""After this many rejections of candidates without some opcode, about one more in a hundred is accepted."""
LONG_SHOT_PROMISE = 1
"""Passes that promise no more give up on removing a needed opcode. Those above keep values alive, and often succeed."""
MAX_OPCODE_INSTRUCTIONS = 60
"""Among more, an edit seldom removes the last of an opcode, and finding out would mean parsing all."""
STAGES_IN_ORDER = (Stage.FOCUS, Stage.GUESS, Stage.FINISH)
"""Their passes build on each other, so each runs to its end before the next begins."""
STAGES = (Stage.FOCUS, Stage.GLOBALS, Stage.GUESS, Stage.STRUCTURE, Stage.POLISH, Stage.FINISH)
"""Those that remove most come first, which makes the later ones' tests cheaper."""

# The walk, which leaves a local minimum.

SEED = 0
"""Any other gives results that are about as small. It is fixed so that a reduction can be repeated."""
POOLED_PATIENCE, PLAIN_PATIENCE, SLOW_PATIENCE = 0.5, 0.2, 0.15
"""A walk gives up after this many fruitless tests for each that the descent took. The less a step costs, the more it
gets: where steps share runs, where each has its own, and where each that keeps the failure uses up its time budget."""
PATIENCE_BY_EFFORT: dict[Effort, float] = {"quick": 0, "normal": 1, "thorough": 8}
"""Most first gains come within the normal patience, and nearly all within eight times that."""
LEAST_PATIENCE = 12
"""A gain takes several steps, so a shorter walk would find none."""
MOST_PATIENCE_PER_PAIR = 2
"""For each pair of instructions beyond the language's least size. Walks gain much from ten up, and little below."""
MAX_PATIENCE = 400
"""Keeps a fruitless walk on a large case to about a second."""
UNTESTED_COST = 0.1
"""What a step costs that is dropped without a test, so that a walk with nowhere to go ends too."""
MAX_DRAWS = 12_000
"""Steps for all walks together. It bounds the search however often small gains renew the patience."""
MAX_WALK_INSTRUCTIONS = 200
"""Among more, a random step is too unlikely to be the right one."""
STAGE_SHARES = {Stage.ESCAPE: 0.6, Stage.POLISH: 0.15, Stage.STRUCTURE: 0.25}
"""Most steps go sideways. The others try to cash in, by simplifying."""
TABU = 0.25
"""What is left of an edit's chance to be drawn each time that it leads nowhere."""
TOKEN_SLACK = 32
"""How far a walk may grow past the best case: about two instructions' worth of new operands and types."""
PRIOR_KEPT, PRIOR_TESTS = 0.6, 2
"""A pass starts as if this many of its steps had kept the failure, out of this many."""
REMOVAL_ODDS = 0.02
"""That an instruction can go from a local minimum in one step."""
CHAIN_ODDS = 0.9
"""That a step which is sure to keep the failure is followed by another before the test. Below 1, so chains end."""

# Running ahead. These estimate how likely a candidate is to be interesting.

NEAR_CERTAIN_ODDS = 0.9
"""For renaming, reordering, and keeping only the function that the failure names."""
LEAST_ODDS = 0.02
"""No candidate counts as impossible, or as surer than NEAR_CERTAIN_ODDS, so both its futures get a turn."""
ALONE_FACTOR = 0.7
"""Passes whose edits are tried one at a time are those whose edits seldom work."""
AFTER_MISS_FACTOR, AFTER_MISS_LEAST_ODDS = 1.6, 0.2
"""The bug was in the last chunk, so it is less likely to be in this one, if the pass works at all."""
CHUNK_FACTOR = 0.8
"""Otherwise a pass does somewhat worse than it has, as the easy edits go first."""
OTHER_FAILURE_LEARNING_RATE = 0.1
"""How fast the share of candidates that fail another way is learnt: over about ten tests."""

# Running ahead: what it may cost.

BYTES_IN_FLIGHT = 32 << 20
"""Of candidates that are being tested, which bounds the memory for a large input."""
BUILD_BYTES_PER_SECOND, QUICK_BUILD_S = 20e6, 0.005
"""Building a candidate holds up everything else, so unless it is quick the running test first gets that long."""
POOL_REACH = 0.45
"""The least chance that the search gets to a pool's last member. Past it, building members costs more than it saves,
and so does halving a pool to find a member that its failure does not name."""
LEAST_MEMBERS_TO_SEARCH = 4
"""Where a pool that fails has to be halved, fewer members are quicker to test one by one."""
MEMBER_S = 0.002
"""About what a member takes to build and compile. Where a run takes far longer, an unlikely member is worth adding."""
RECENT_RUNS = 8
"""Whose times tell what the next will take."""
OVERDUE_FACTOR = 3
"""Where interesting candidates take this many times as long as others, as when a script waits for a hang, a test
that has outlasted the others is taken to be interesting."""
MAX_POOL_MEMBERS = 32
"""More would seldom be reached."""
MAX_POOL_BYTES = 24_000
"""Past this, compiling the members outweighs starting the run."""
VISITS_PER_JOB = 4 * MAX_POOL_MEMBERS + 4
"""Futures that are looked at to find one more test: enough to get past a few full pools."""
