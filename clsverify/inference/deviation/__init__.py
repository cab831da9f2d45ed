"""The witness and the certificate that bracket Γ_n."""
