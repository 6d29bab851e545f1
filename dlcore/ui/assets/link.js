// Keeps the address in step with the analysis. st.query_params would add a history entry for
// each move of a dial.
export default function ({ data: { names, query } }) {
  const address = new URL(window.location);
  for (const name of names) address.searchParams.delete(name);
  for (const [name, value] of Object.entries(query)) address.searchParams.set(name, value);
  if (address.href !== window.location.href) history.replaceState(history.state, "", address);
}
