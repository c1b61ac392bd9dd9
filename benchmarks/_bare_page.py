"""The least that Streamlit can do: the yardstick of `responsiveness`."""

import streamlit as st

st.title("Bare")
st.write(st.slider("Value", 0.0, 10.0, 0.1, 0.01, key="bare"))
