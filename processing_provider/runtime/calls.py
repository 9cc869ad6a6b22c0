"""The functions of core that QGIS calls in the vision runtime.

Callers pass keywords, `progress` among them. A type checker sees the real functions, and so checks
each call's arguments and result. A test keeps the two lists in step.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .client import RuntimeFunction

if TYPE_CHECKING:
    from ...core.detection.prelabelling import find_trunks
    from ...core.detection.training.train import train_detector
    from ...core.diversity.paper.clustering import cluster_cells
    from ...core.diversity.paper.linear_probe import linear_probe
    from ...core.diversity.paper.tuning import tune
    from ...core.embedding.downloads import download
    from ...core.embedding.embed import embed_photos
    from ...core.embedding.explanations import explain
    from ...core.embedding.previews import write_previews
    from ...core.embedding.zero_shot import suggest_names
    from ...core.media.pictures import locate_pictures
    from ...core.self_test.run import self_test
    from ...core.survey.counting import count_trees
else:
    find_trunks = RuntimeFunction("detection.prelabelling.find_trunks")
    train_detector = RuntimeFunction("detection.training.train.train_detector")
    cluster_cells = RuntimeFunction("diversity.paper.clustering.cluster_cells")
    linear_probe = RuntimeFunction("diversity.paper.linear_probe.linear_probe")
    tune = RuntimeFunction("diversity.paper.tuning.tune")
    download = RuntimeFunction("embedding.downloads.download", online=True)
    embed_photos = RuntimeFunction("embedding.embed.embed_photos")
    explain = RuntimeFunction("embedding.explanations.explain")
    write_previews = RuntimeFunction("embedding.previews.write_previews")
    suggest_names = RuntimeFunction("embedding.zero_shot.suggest_names")
    locate_pictures = RuntimeFunction("media.pictures.locate_pictures")
    self_test = RuntimeFunction("self_test.run.self_test")
    count_trees = RuntimeFunction("survey.counting.count_trees")
