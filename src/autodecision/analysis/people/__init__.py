"""Colleagues as seats: what they are asked, and how their answers compare with the models'."""
