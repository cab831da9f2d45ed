from .errors import Impossible as Impossible
from .errors import InputError as InputError
from .registry import register as register
from .sweep.experiment import Cost as Cost
from .sweep.experiment import Outcome as Outcome
from .sweep.experiment import method as method
