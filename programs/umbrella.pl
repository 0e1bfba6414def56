% A decision, with `plp dt`: what to take against the rain, when wind can break an umbrella.
%? task dt
%? score 41
%? true umbrella
%? false coat

0.4::rain.
0.25::wind.

?::umbrella.
?::coat.

broken :- umbrella, rain, wind.

dry :- \+rain.
dry :- coat.
dry :- umbrella, \+broken.

utility(dry, 50).
utility(broken, -10).
utility(umbrella, -3).
utility(coat, -15).
