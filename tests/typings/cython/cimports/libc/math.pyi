from math import exp as exp
from math import fabs as fabs
from math import floor as floor
from math import log as log
