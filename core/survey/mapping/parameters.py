"""The fitted numbers of mapping, each with its unit.

They were set on simulated streets with seeds below 1000, and `scripts/tune_mapping.py` fits them
again there; those of `Adjustment` were chosen from what receivers and roads are like. Numbers that
define something, or that were measured, are constants of their modules.
A cost is a negative log likelihood, in nats; a ratio has no unit.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import radians


@dataclass(frozen=True)
class Noise:
    """Standard errors of what the boxes and the GPS say."""

    stride_m: float = 1.5  # frames closer together than this repeat each other's errors
    bearing_rad: float = 0.008  # of a box's centre
    bearing_per_width: float = 0.15  # and more for a wide box; ratio
    heading_rad: float = 0.015  # of the route's heading, on a straight with a smooth GPS
    heading_per_jitter: float = 0.01  # more for a scattered GPS; rad/m
    heading_per_turn: float = 0.1  # and for each radian turned in two seconds; ratio
    foot_per_m: float = 0.03  # of the inverse range at which a foot meets the ground
    adjusted_foot_per_m: float = 0.012  # or where bundle adjustment has given the pitch
    foot_ratio: float = 0.2  # and more for a near one
    drift_m: float = 20.0  # of driving, over which the route's shape is trusted half as much
    stray_sigmas: float = 4.0  # a box that misses its trunk by so much has half the weight
    stray_foot_sigmas: float = 0.5  # and a foot, which cars often hide
    range_ratio: float = 0.05  # of a triangulated range, from the error of the speed
    across_rad: float = 0.03  # of a triangulated bearing, which no number of frames averages away


@dataclass(frozen=True)
class Adjustment:
    """Bundle adjustment. Pixels are those of the pictures that were compared."""

    sigma_px: float = 1.0  # of a feature; generous, as a track's errors are not independent
    scales_px: tuple[float, ...] = (30, 12, 5, 2.5, 1.5, 1, 1)  # of Cauchy's loss, at each step
    leash_ratio: float = 0.1  # the sigma that keeps the focal length from straying in the fit
    slip_px: float = 0.7  # a point that ever misses by so much has half the weight for the lens
    lens_damping: float = 0.01  # ratio to that of the other steps
    overconfidence: float = 1.5  # of the focal length's sigma
    least_focal_ratio: float = 0.02
    push: float = 0.1  # on its logarithm by a frame's drifting tracks, looking ahead; cost/ratio
    push_sigma: float = 0.15  # both from rendered and real straight drives
    heading_rad: float = 0.005  # of an adjusted frame, beside its neighbours
    road_m: float = 10.0  # either way, over which the road's slope is taken
    least_step_m: float = 0.1
    steps_before_lens: int = 2
    lens_steps: int = 6  # further steps, where the lens is fitted
    greatest_inverse_depth: float = 1.0  # 1/m
    prior_tail: float = 4.0  # degrees of freedom of the GPS's errors

    step_m: float = 0.05  # the error that a smooth GPS gathers in one metre
    step_per_jitter: float = 0.25  # more for a scattered one; ratio
    step_per_turn: float = 5.0  # times more for each radian turned in two seconds
    tether_m: float = 30.0  # of driving, beyond which the GPS overrules the pictures
    slope: float = 0.08  # ratio
    bounce_m: float = 0.03
    hill_m: float = 10.0
    wobble_rad: float = 0.05  # of a camera about its mount, in video
    swing_rad: float = 0.12  # and between photos


@dataclass(frozen=True)
class Tracking:
    """The extended Kalman filter on bearing and inverse range, and its data association."""

    # Initiation
    usual_inverse_range: float = 0.15  # 1/m
    cut_off_inverse_range: float = 0.35  # 1/m; the picture cuts off the feet of near trunks
    greatest_inverse_range: float = 0.45  # 1/m
    inverse_range_sigma: float = 0.09  # 1/m

    # Process noise of a step
    bearing_per_heading: float = 0.3  # ratio to the heading sigma, once the sway is taken out
    bearing_per_parallax: float = 0.1  # ratio
    bearing_per_inverse_range: float = 0.1  # rad m
    inverse_range_ratio: float = 0.05  # over one metre
    inverse_range_per_heading: float = 0.1  # 1/(m rad)

    # Association
    gate: float = 7.5  # the greatest cost at which a box joins a track
    bearing_cost: float = 4.0  # of the logarithm of Student's t
    bearing_tail: float = 7.0  # its degrees of freedom
    usual_innovation_rad: float = 0.03  # a vaguer prediction costs more
    foot_rise: float = 0.018  # the shape's tolerances: for any box,
    top_rise: float = 0.024
    width_rad: float = 0.0024
    foot_ratio: float = 0.06  # and for its size
    top_ratio: float = 0.09
    width_ratio: float = 0.12
    shape_cost: float = 1.3  # of the logarithm of a Cauchy distribution
    unseen_cost: float = 0.15  # for each metre since a track's last box
    young_cost: float = 1.0  # of a track with one box
    sway_cost: float = 2.0  # of the logarithm of Student's t

    # Update and deletion
    shape_gain: float = 0.6  # ratio
    patience_m: float = 4.0  # how far a track survives unseen for each of its boxes,
    confirmed_boxes: float = 3  # up to so many
    ageing_m: float = 0.1  # what a frame counts for at a standstill


@dataclass(frozen=True)
class MultiView:
    """Association by hypothesis and verification.

    Simulated streets leave `gain`, `faint_cost` and `raised_cost` open; real drives settled them.
    """

    gain: float = 12.0  # the log likelihood ratio of a box that fits exactly
    faint_cost: float = 7.0  # of a box's faintness: a faint one is often clutter
    least_gain: float = 1.0  # of a hypothesis
    length_power: float = 0.25  # its gain is divided by its number of boxes, to this power
    width_ratio: float = 0.6  # the spread of trunks' widths, as a logarithm
    top_m: float = 1.5  # and of their tops
    place_m: float = 0.2  # the standard error of a hypothesis, seen from another camera
    bearing_cost: float = 4.0  # of the logarithm of Student's t
    bearing_tail: float = 7.0
    shape_cost: float = 1.3  # of the logarithm of a Cauchy distribution, whose scales are:
    foot_m: float = 0.3
    fork_m: float = 0.5
    tilt_rad: float = 0.01
    girth_ratio: float = 0.3
    ground_ratio: float = 0.3  # of the camera's height: how uneven the ground is,
    ground_per_m: float = 0.01  # and more far off
    sunk_cost: float = 1.5  # of the logarithm of a Cauchy distribution, for a foot below it
    deepest: float = 3.0  # in those scales, beyond which no foot is
    raised_cost: float = 2.5  # and above it


@dataclass(frozen=True)
class Calibration:
    """Prior sigmas of the camera model, and the weights of the evidence."""

    yaw_rad: float = 0.3
    pitch_rad: float = 0.2
    roll_rad: float = 0.05
    adjusted_rad: float = 0.01  # of an angle that bundle adjustment has found
    height_m: float = 0.4
    measured_height_m: float = 0.15  # where it has found the road: trees may stand on a kerb
    stated_distortion: float = 0.15
    unknown_distortion: float = 0.5
    straight_rad: float = radians(6)  # a track that turned less shows all but the focal length
    corner_rad: float = radians(20)  # and one that turned more shows that
    sure_strides: float = 2.0  # of confident boxes, for a track to be used
    bearing_weight: float = 2.0  # ratio
    foot_rise: float = 0.03  # the standard error of a foot
    camera_weight: float = 0.15  # ratio; trunks alone show its height and distortion but roughly,
    guessed_ratio: float = 0.35  # and leave its focal length this sigma, without a corner
    corner_weight: float = 0.5  # ratio; the boxes at one corner share the GPS's error there


@dataclass(frozen=True)
class FocalLength:
    """What cameras are like. Assumed."""

    unusual_ratio: float = 0.1  # the sigma of how far one lies beyond the usual ones
    height_ratio: float = 0.3  # and of its height, from a handlebar's to a bus's
    tail: float = 4.0  # degrees of freedom of both
    straight_share: float = 0.7  # of lenses keep lines straight,
    straight_distortion: float = 0.03  # to within this sigma
    excess_distortion: float = 0.2  # beyond a fisheye's
    least_ratio: float = 0.005  # of a stated one
    overruling_cost: float = 9.0  # twice the cost of finding it wrong


@dataclass(frozen=True)
class Roundness:
    """The lens from the trunks' traced edges. Set on rendered drives."""

    sure_ratio: float = 0.04  # a focal length with a smaller sigma is not checked
    farthest_m: float = 30.0
    width_sigmas: float = 0.6  # of the edges' sigma: the part that changes from frame to frame
    width_ratio: float = 0.03  # and more for a wide trunk
    tail: float = 4.0  # degrees of freedom of that error
    swell: float = 0.02  # ratio by which a trunk is traced wider at 1/e of the range
    flat_share: float = 0.1  # of drives, on which trunks swell through no lens. Assumed.
    # Prior sigmas
    leash_ratio: float = 0.3  # keeps the focal length from straying in the fit
    margin_sigmas: float = 1.0  # by which all edges are traced too wide or too narrow
    swell_ratio: float = 0.025
    oval_ratio: float = 0.08  # of what mimics a wrong focal length: motion blur, a wrong distortion


@dataclass(frozen=True)
class Merging:
    """When two tracks are one tree: on one pass, and on two."""

    placed_m: float = 6.0  # a track with a vaguer range joins none
    search_m: float = 12.0
    sigmas: float = 2.8  # within which two tracks lead to one place
    relay_sigmas: float = 4.0  # and two that never share a frame, as neighbouring trees would
    host_error_ratio: float = 0.5  # the sharper track's errors are partly the other's too
    rig_sigmas: float = 1.5  # and two cameras on one vehicle
    same_pass_m: float = 80.0  # of driving, within which the GPS's error stays the same

    # How far two passes may disagree once registered. Opposite roadsides are close, so views from
    # different sides must agree better.
    same_view_m: float = 7.0
    other_view_m: float = 4.5
    same_view_cosine: float = 0.7
    neighbours_m: float = 150.0  # a tree seen twice shows that this much of its roadside was
    doubtful_ratio: float = 0.8  # of the usual confidence: below it, a second pass must confirm


@dataclass(frozen=True)
class Filtering:
    """When a track is a street tree."""

    worst_error_m: float = 6.0
    worst_error_per_stride: float = 1.6  # m; if more, as a trunk may be in one photo only
    leniency: float = 0.85  # of the detector's threshold, as many frames are surer than one
    near_ratio: float = 1.4  # a frame is near within this of the least range,
    near_m: float = 1.5  # plus this
    near_share: float = 0.55  # of those a trunk must show in so many: things hide it in others
    far_weight: float = 0.35  # what a frame further off counts for; ratio
    least_strides: float = 2.0
    stride_power: float = 0.35  # how a photo's worth grows with its spacing,
    most_strides: float = 8.0  # up to this
    edge_rad: float = 0.03  # a trunk so near the picture's edge may well be missed
    vague_m: float = 2.0  # an offset that is vaguer must be further inside the street distance

    # A stake or second stem: a box beside a stronger one, in ratios to that one's size
    beside_widths: float = 3.0
    beside_heights: float = 0.25
    alike_heights: float = 0.3
    strong_boxes: float = 4  # a track's strength is its mean confidence, over at least so many

    # The shape of a trunk
    hidden_foot_m: float = 0.6  # how far a trunk goes on below the picture
    shortest_m: float = 0.5
    shrub_top_m: float = 1.6
    shrub_length_m: float = 0.9  # a low box is a shrub if it is shorter than this,
    shrub_aspect: float = 1.3  # or than so many of its widths
    highest_foot_m: float = 2.2  # above that it is a branch in a crown
    highest_foot_rise: float = 0.05  # more for each metre of range


@dataclass(frozen=True)
class Parameters:
    noise: Noise = Noise()
    adjustment: Adjustment = Adjustment()
    tracking: Tracking = Tracking()
    multi_view: MultiView = MultiView()
    calibration: Calibration = Calibration()
    focal_length: FocalLength = FocalLength()
    roundness: Roundness = Roundness()
    merging: Merging = Merging()
    filtering: Filtering = Filtering()
    photo_filtering: Filtering = Filtering(near_share=0.7, far_weight=0.5)


FITTED = Parameters()
