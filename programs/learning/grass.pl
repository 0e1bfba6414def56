% How often does it rain, and how surely does each cause wet the grass?
% plp lfi grass.pl grass.csv

t(_)::rain.
t(0.2)::sprinkler.

t(_)::wet :- rain.
t(_)::wet :- sprinkler.
