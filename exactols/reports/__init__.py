"""Documents, their renderers, and the reports and plots of a fit."""
