"""Made-up streets and drives, for tests, benchmarks and the demo. Not in the plugin's zip."""

from scripts.imports import use_checkout

use_checkout()
