% power.pl
0.03::outage.
0.9::generator_starts.

power :- \+outage.
power :- generator_starts.
