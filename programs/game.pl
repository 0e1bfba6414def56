% Recursion through negation. Two players take turns to move a token, and one who cannot move loses.
% Each path is open or shut before they start, and both can see which.
%? wins(start) 0.3468
%? wins(ford) 0.73
%? wins(hill) 0.8

0.9::open(start, ford).
0.6::open(start, hill).
0.5::open(ford, hill).
0.7::open(ford, home).
0.8::open(hill, home).

% The player to move wins if some move leaves the other lost.
wins(Place) :- open(Place, Next), \+wins(Next).

query(wins(_)).
