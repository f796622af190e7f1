// The token is kept for the tab, or, when asked, for the device.
import { Api, RequestError, inWords } from './api.js';

const key = 'reeve-token';

export const keptToken = () => sessionStorage.getItem(key) ?? localStorage.getItem(key);

export function forgetToken() {
  sessionStorage.removeItem(key);
  localStorage.removeItem(key);
}

// keepToken keeps a token that may see the fleet. Otherwise it gives the reason.
export async function keepToken(token, onDevice) {
  const wrong = 'Reeve does not know this token.';
  if (/[^ -~]/.test(token)) return wrong;
  try {
    const { role } = await new Api(token).get('whoami');
    if (role === 'tenant') return "This is a tenant's token. The console needs an operator's, which may be read-only.";
  } catch (error) {
    return error instanceof RequestError && error.status === 401 ? wrong : inWords(error);
  }
  (onDevice ? localStorage : sessionStorage).setItem(key, token);
  return '';
}
