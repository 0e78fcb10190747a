"""Figures that the paper publishes: identification in percent, of 630 NTIMIT speakers at α = 4."""

FIRST_PAIR = "0,1"  # the row of Table 1 that its averages leave out
BETAS = (1.0, 1.2, 1.5, 1.6, 1.7, 1.8, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0)
AVERAGES = (56.7, 62.4, 68.7, 68.4, 69.2, 67.7, 67.1, 67.0, 64.8, 62.8, 60.2, 58.4, 56.9)
DEVIATIONS = (2.02, 2.06, 2.20, 1.91, 2.09, 2.08, 2.04, 2.16, 1.70, 1.68, 2.20, 2.01, 1.76)
BEST_CELL = 73.2
MFCC = 60.7  # quoted from Reynolds's system
