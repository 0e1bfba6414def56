% A thermometer's reading is evidence of flu.
0.1::flu.
temp ~ normal(38.8, 0.6) :- flu.
temp ~ normal(36.8, 0.4) :- \+flu.
fever :- temp > 37.5.

query(fever).
%? fever 0.134540227
