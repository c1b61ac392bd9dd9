from .agreement import FEWEST_TO_POOL as FEWEST_TO_POOL
from .answer import Relevance as Relevance
from .examination import relevance as relevance
from .labelling import MOST_PICKS as MOST_PICKS
from .labelling import NextLabels as NextLabels
from .labelling import next_labels as next_labels
