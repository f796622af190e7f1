// The token is kept for the tab, or, when asked, for the device. Signing out ends both, in every tab.
import { Api, RequestError } from './api.js';

const tokenKey = 'reeve-token';
// The device counts its sign-outs, and a tab notes the count at which it signed in. So even a tab that the browser had
// put to sleep finds that its token has been given up.
const signOutsKey = 'reeve-sign-outs';

const signOuts = (storage) => Number(storage.getItem(signOutsKey));

export function keptToken() {
  if (signOuts(sessionStorage) !== signOuts(localStorage)) sessionStorage.removeItem(tokenKey);
  return sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey);
}

// forgetToken is for one that Reeve refuses. Tabs with other tokens go on.
export function forgetToken(token) {
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem(tokenKey) === token) storage.removeItem(tokenKey);
  }
}

export function signOutEverywhere() {
  localStorage.removeItem(tokenKey);
  localStorage.setItem(signOutsKey, signOuts(localStorage) + 1);
}

// keepToken keeps a token, or gives the reason why it cannot see the fleet. One that Reeve cannot check just now is
// kept, since a kiosk has nobody to type it again.
export async function keepToken(token, onDevice) {
  const wrong = 'Reeve does not know this token.';
  if (/[^ -~]/.test(token)) return wrong;
  try {
    const { role } = await new Api(token).get('whoami');
    if (role === 'tenant') return "This is a tenant's token. The console needs an operator's, which may be read-only.";
  } catch (error) {
    if (error instanceof RequestError && error.status === 401) return wrong;
  }
  sessionStorage.setItem(signOutsKey, signOuts(localStorage));
  sessionStorage.setItem(tokenKey, token);
  if (onDevice) localStorage.setItem(tokenKey, token);
  return '';
}
